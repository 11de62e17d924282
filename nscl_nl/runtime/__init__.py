"""What the models run on: their downloads, their int8 forms and their devices."""
