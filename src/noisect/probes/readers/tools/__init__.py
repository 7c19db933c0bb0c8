"""The benchmark tools whose headline figure is known."""
