"""Zip or folder in, blocks of rows through the csv module, zip or folder out."""
