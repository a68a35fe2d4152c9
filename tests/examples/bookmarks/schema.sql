create type progress as enum ('processing', 'completed', 'failed');
create type problem as enum ('gone', 'busy', 'stalled', 'unknown');
create table bookmarks (
  id uuid primary key default gen_random_uuid(),
  user_id text not null,
  url text not null,
  title text,
  status progress not null default 'processing',
  problem problem,
  saved_at timestamptz not null default now()
);
