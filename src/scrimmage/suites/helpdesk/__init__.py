"""A small suite that needs no download: three help desks and a scripted customer."""
