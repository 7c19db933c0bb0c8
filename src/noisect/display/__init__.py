"""Small pieces of wording, charts, and how a result shows itself in a notebook."""
