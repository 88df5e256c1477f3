"""The steps of tools/prepare_training_data.py."""
