"""Files that the organiser sends from a browser, from their arrival until they are added."""
