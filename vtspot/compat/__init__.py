"""Every patch of an upstream library. Importing a module of this package changes nothing."""
