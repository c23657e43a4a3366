"""`redact`: replaces e-mail addresses and public IP addresses."""
