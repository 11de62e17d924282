"""The sources of what is known about a photo. Each is one module, and one versioned layer in a library."""
