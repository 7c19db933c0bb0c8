"""Lists, tables and images from files."""
