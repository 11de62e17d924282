"""From a photo file to a scene: decoding, detection and region vectors."""
