"""What every trainer uses: the epoch loop, work directories and downloads."""
