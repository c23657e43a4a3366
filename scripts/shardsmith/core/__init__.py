"""What every other layer needs: blocks and their buffers, counts, errors, files and wording."""
