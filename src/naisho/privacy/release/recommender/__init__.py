"""Do the changes in public lists of related items reveal who bought what?"""
