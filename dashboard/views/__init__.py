"""One class a page. Each computes its data on demand, so a refetch pays only for its regions."""
