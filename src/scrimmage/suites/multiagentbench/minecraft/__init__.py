"""Building from a blueprint, in a block world or on a Minecraft server."""
