"""What scripts/api, scripts/check-docs and scripts/docc are made of."""
