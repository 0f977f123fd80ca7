-- 1 from when `forget` drops its records until no trace of their content is left.
ALTER TABLE upkeep ADD COLUMN forgetting INTEGER NOT NULL DEFAULT 0;
