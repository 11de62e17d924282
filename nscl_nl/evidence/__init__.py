"""What is known of a photo. Each source of evidence is one module, and stores one versioned layer."""
