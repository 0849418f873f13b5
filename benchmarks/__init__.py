"""Commands that measure the speed, memory and accuracy that the pages under docs/ report."""
