"""Steps that every attack goes through: budget, filler pools, checks, obfuscation and storage."""
