"""The admission webhook. It needs no database, Redis or access to the cluster."""
