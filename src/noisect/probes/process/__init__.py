"""Starting commands, keeping their logs, and ending them."""
