"""Running chosen tests, and then a victim, in the pytest of the project under test."""
