"""The sources' own policies, with their channels, families and posteriors."""
