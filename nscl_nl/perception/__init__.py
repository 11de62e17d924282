"""The networks that see: detectors, and the encoder of regions and phrases."""
