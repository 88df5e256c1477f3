"""From finished tracks to lines, kinds, subtitle cues and reading order."""
