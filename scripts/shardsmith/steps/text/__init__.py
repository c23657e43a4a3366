"""The stages that make texts of fields, and choose the fields that are stored. Several steps use them."""
