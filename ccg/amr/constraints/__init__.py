"""What stage two must obey: which roles a node may have, and which mentions may be one entity."""
