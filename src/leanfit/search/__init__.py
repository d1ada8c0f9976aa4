"""The genetic searches. They know nothing of knots or centres."""
