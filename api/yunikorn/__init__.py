"""YuniKorn's `/ws/v1`, as a translation of the rows that `/api/v1/` serves."""
