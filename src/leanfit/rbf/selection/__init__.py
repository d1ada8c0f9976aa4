"""What takes more than one search: outliers, cross-validation, the average and intervals."""
