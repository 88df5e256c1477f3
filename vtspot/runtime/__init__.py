"""Getting weights, and running an exported graph."""
