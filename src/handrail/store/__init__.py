"""Every durable write: the database, saved content, the trash and the journal."""
