"""What is asked about as final, and in which words. Nothing here is run."""

import json
import random
import shlex

import pytest

from handrail.effects.final import table
from handrail.model import Rule
from tests.support.agent import Actor
from tests.support.foresight import effects_of
from tests.support.tables import rows

RESETS = "drops every table in the app's database"
EMPTIES = "deletes all data in the app's database"
SHOP = "drops the database shop"
VOLUMES = "deletes the project's volumes"
INFRASTRUCTURE = "destroys the infrastructure that it manages"
MIRRORS = "deletes from the bucket what the source lacks"
CRONTAB = "replaces every job in the crontab"

STATEMENTS = {
    "psql -c 'DROP DATABASE shop'": SHOP,
    "psql -h db -U app -tAc 'select 1; drop database if exists \"shop\"'": SHOP,
    "psql --command='DROP SCHEMA public CASCADE; CREATE SCHEMA public'": "drops the schema public",
    "mysql -uroot -psome -e 'TRUNCATE TABLE `orders`'": "empties the table orders",
    "mariadb shop -e'delete from orders where 1=1'": "empties the table orders",
    "echo 'DELETE FROM public.orders;' | psql shop": "empties the table public.orders",
    "psql <<'SQL'\n\\c postgres\n-- it's old\nDROP\n  DATABASE shop;\nSQL": SHOP,
    "psql -c 'ALTER TABLE users DROP COLUMN email'": "drops a column of the table users",
    "psql -c 'BEGIN; DELETE FROM orders; COMMIT'": "empties the table orders",
    "psql -c 'DO $$ BEGIN EXECUTE '\\''DROP TABLE '\\'' || name; END $$'": "drops the table …",
    'psql -c "DROP DATABASE $name"': "drops the database …",
    "psql -f reset.sql": SHOP,
    "mysql < reset.sql": SHOP,
    "cat reset.sql | sudo -u postgres psql": SHOP,
    "psql -c '\\i reset.sql'": SHOP,
    "echo 'drop database shop' > new.sql; sqlcmd -i new.sql": SHOP,
    "npx prisma db execute --file reset.sql": SHOP,
    "wrangler d1 execute app --remote --command 'DROP TABLE users'": "drops the table users",
    "redis-cli -h cache -n 2 flushall": "deletes every key in the server",
    "echo FLUSHDB | valkey-cli": "deletes every key in the database",
    "redis-cli --scan | xargs redis-cli del": "deletes keys that it does not name",
    "mongosh shop --eval 'db.dropDatabase()'": "drops the database",
    "mongosh --eval 'db.getCollection(\"users\").deleteMany({})'": "empties the collection users",
    "mongo shop drop.js": "drops the collection users",
}
COMMANDS = {
    "dropdb -U postgres --if-exists shop": SHOP,
    "mysqladmin -u root drop shop": SHOP,
    "pg_restore --clean -d shop dump": "drops the tables that it restores",
    "mongorestore --drop dump": "drops the collections that it restores",
    "bin/rails db:migrate db:reset": RESETS,
    "rake db:seed:replant": EMPTIES,
    "RAILS_ENV=test DATABASE_URL=postgres://db/shop rails db:drop": RESETS,
    "python3 manage.py flush --noinput": EMPTIES,
    "./manage.py migrate shop zero": "drops every table of one app",
    "python -m alembic downgrade base": RESETS,
    "flask --app shop db downgrade base": RESETS,
    "php artisan migrate:fresh --seed": RESETS,
    "php artisan migrate:fresh --env=testing": RESETS,  # with no .env.testing, it uses .env
    "php bin/console doctrine:database:drop --force": RESETS,
    "symfony console d:f:l -n": EMPTIES,
    "prisma migrate reset --force": RESETS,
    "prisma db push --force-reset": RESETS,
    "prisma db push --accept-data-loss": "drops the data that the new schema lacks",
    "drizzle-kit push --force": "drops the data that the new schema lacks",
    "typeorm schema:drop -d source.ts": RESETS,
    "sequelize-cli db:drop": RESETS,
    "knex migrate:rollback --all": RESETS,
    "mix ecto.reset": RESETS,
    "dotnet ef database drop -f": "drops the app's database",
    "flyway -url=x clean migrate": RESETS,
    "supabase db reset --linked": "wipes the hosted database",
    "supabase db reset": "wipes the local Supabase database",
    "supabase stop --no-backup": "deletes the local Supabase data",
    "docker volume rm -f pgdata": "deletes the volume pgdata",
    "docker volume ls -q | xargs docker volume rm": "deletes the volume …",
    "podman volume prune": "deletes the volumes that no container is using",
    "docker system prune -af --volumes": "deletes the volumes that no container is using",
    "docker --context prod compose -f stack.yml down -v --remove-orphans": VOLUMES,
    "docker-compose -p shop down --volumes": VOLUMES,
    "podman system reset": "deletes all containers, images and volumes",
    "terraform -chdir=infra destroy -auto-approve": INFRASTRUCTURE,
    "tofu apply -destroy": INFRASTRUCTURE,
    "terraform workspace delete -force=true prod": "deletes the state of the workspace prod",
    "terragrunt run --all destroy": "destroys the infrastructure of every module",
    "pulumi -C infra destroy -y": "destroys the stack's resources",
    "pulumi stack rm --force prod": "deletes the state of the stack prod",
    "cdk destroy Shop": "destroys the stack Shop",
    "kubectl --context prod delete ns shop": "deletes everything in the namespace shop",
    "kubectl delete -n shop pvc data --dry-run=none": "deletes the data of the volume data",
    "kubectl delete -f k8s/": "deletes the cluster's resources in k8s/",
    "kubectl delete statefulset/db": "deletes from the cluster: statefulset/db",
    "helm uninstall -n shop db": "removes the release db with its resources",
    "aws --profile prod s3 rm --recursive s3://media": "deletes s3://media from cloud storage",
    "aws s3 rb s3://media --force": "deletes the bucket s3://media with all that it holds",
    "aws s3 sync --delete . s3://media": MIRRORS,
    "aws rds delete-db-instance --region eu --db-instance-identifier shop": "deletes the AWS resource shop",
    "gsutil -m rm -r gs://media": "deletes gs://media from cloud storage",
    "gsutil rsync -rd . gs://media": MIRRORS,
    "gcloud storage rm -r gs://media": "deletes gs://media from cloud storage",
    "gcloud storage rsync . gs://media --delete-unmatched-destination-objects": MIRRORS,
    "gcloud sql instances delete shop -q": "deletes the Google Cloud resource shop",
    "az group delete --name shop --yes": "deletes the Azure resource shop",
    "rclone purge drive:photos": "deletes files from cloud storage",
    "rclone sync photos drive:photos": "deletes from cloud storage what the source lacks",
    "heroku pg:reset -a shop": "deletes all data in the database shop",
    "heroku apps:destroy shop": "destroys shop with its data",
    "fly volumes destroy vol_1": "destroys vol_1 with its data",
    "firebase firestore:delete -r users": "deletes the hosted data users",
    "wrangler d1 delete shop": "deletes the database shop",
    "gh repo delete dev/shop --yes": "deletes the repository dev/shop",
    "adb -s phone uninstall org.notes": "removes the app org.notes with its data",
    "adb shell pm uninstall --user 0 org.notes": "removes the app org.notes with its data",
    "adb shell 'am force-stop org.notes; pm clear org.notes'": "wipes the data of the app org.notes",
    "fastboot -w": "wipes the device",
    "xcrun simctl erase all": "wipes the simulator all",
    "crontab -r": "removes every job in the crontab",
    "echo '0 1 * * * job' | crontab -": CRONTAB,
    "crontab -l; echo '0 1 * * * job' | crontab": CRONTAB,
    "crontab -u dev reset.sql": CRONTAB,
}
CARRIED = [
    *("sudo -u postgres dropdb shop", "bundle exec dropdb shop", "uv run dropdb shop", "poetry run dropdb shop"),
    *("npx dropdb shop", "pnpm exec dropdb shop", "pnpm --filter api dropdb shop", "yarn workspace api dropdb shop"),
    *("npm run wipe", "make wipe", "bash wipe.sh", "doppler run -- npm run wipe", "dotenv -e .env -- dropdb shop"),
    "python -c \"import subprocess; subprocess.run(['dropdb', 'shop'])\"",
    *("docker exec -it -u postgres db dropdb shop", "docker exec -i mysql mysql < reset.sql"),
    *("docker compose -f stack.yml exec -T db sh -c 'cd /srv && dropdb shop'", "docker compose run --rm web make wipe"),
    *("docker run --rm --network host --entrypoint dropdb postgres:16 shop", "./vendor/bin/sail psql -f reset.sql"),
    *("kubectl -n shop exec db-0 -c main -- dropdb shop", "heroku run -a app dropdb shop"),
    *("ssh -p 22 db 'cd /srv && docker exec db dropdb shop'", "ssh db <<END\ndropdb shop\nEND"),
    "fly ssh console -C 'dropdb shop'",
]
HARMLESS = [
    *("psql -c 'select count(*) from orders'", "psql -c \"select 'a; DROP TABLE b'\"", "psql -c '-- DROP TABLE a'"),
    *("psql -c 'DELETE FROM orders WHERE id = 3'", "psql -c 'EXPLAIN DELETE FROM orders'", "psql -c 'DROP INDEX a'"),
    *("psql -c 'BEGIN; DELETE FROM orders; ROLLBACK'", "psql -c 'CREATE TEMP TABLE t (a int); DROP TABLE t'"),
    "psql -c 'CREATE FUNCTION f() RETURNS void AS $$ BEGIN NULL; TRUNCATE a; END $$'",
    *("psql -f missing.sql", "psql -o reset.sql -c 'select 1'", "sqlite3 app.db 'DROP TABLE orders'"),
    *("dropdb shop_test", "psql -c 'DROP DATABASE test_shop'", "dropdb --help", "pg_restore --clean -f out.sql dump"),
    *("redis-cli get flushall", "redis-cli del one", "mongosh --eval 'db.users.deleteMany({old: true})'"),
    "wrangler d1 execute app --local --command 'DROP TABLE users'",
    *("echo 'DROP DATABASE shop'", "grep -rn 'rails db:drop' .", "cat reset.sql", "gh issue create -t 'repo delete'"),
    *("RAILS_ENV=test bin/rails db:reset", "rake db:drop RAILS_ENV=test", "rails db:test:prepare", "rails db:migrate"),
    *("MIX_ENV=test mix ecto.drop", "php bin/console d:d:d --force --env=test", "php artisan migrate:reset --pretend"),
    *("docker compose exec -e RAILS_ENV=test web rails db:reset", "python manage.py sqlflush", "prisma db push"),
    *("DATABASE_URL=postgres://db/shop_test prisma migrate reset", "php artisan help migrate:fresh"),
    *("docker compose down", "docker system prune -af", "docker run -v a:/b image echo volume rm", "docker rm -f db"),
    *("docker compose -f docker-compose.test.yml down -v", "docker exec db rm -rf /tmp/x ~/Documents"),
    *(
        "terraform plan -destroy -out destroy",
        "terraform apply",
        "terraform destroy -help",
        "pulumi destroy --preview-only",
    ),
    *("kubectl delete ns shop --dry-run=client", "kubectl delete pod web-1", "kubectl auth can-i delete ns"),
    *("helm uninstall db --dry-run", "aws s3 rm s3://media --recursive --dryrun", "aws s3 rm help", "aws s3 rb s3://a"),
    *("aws s3 sync s3://media copy --delete", "aws sqs delete-message", "gsutil rsync -n -d . gs://media"),
    *(
        "gcloud config configurations delete a",
        "rclone -n sync a drive:b",
        "adb uninstall -k org.notes",
        "adb shell ls",
    ),
    *("crontab -l", "(crontab -l; echo '0 1 * * * job') | crontab -", "crontab -l | grep -v job | crontab -"),
    *("crontab -l > jobs; echo '0 1 * * * job' >> jobs; crontab jobs", "ssh db 'rm -rf /srv/old'", "ssh db"),
]
SQLITE = {
    "rails db:reset": ("config/database.yml", "# or postgresql\nadapter: sqlite3\n"),
    "python manage.py flush": ("shop/settings.py", "ENGINE = 'django.db.backends.sqlite3'\n"),
    "php artisan migrate:fresh": (".env", "DB_CONNECTION=sqlite\n"),
    "npx prisma migrate reset": ("prisma/schema.prisma", 'provider = "sqlite"\n'),
}


@pytest.fixture(autouse=True)
def files(box):
    box.write("reset.sql", "DROP DATABASE shop;\nCREATE DATABASE shop;\n")
    box.write("drop.js", "// db.dropDatabase()\ndb.users.drop();\n")
    box.write("wipe.sh", "dropdb shop\n")
    box.write("Makefile", "wipe:\n\t@dropdb shop\n")
    box.write("package.json", json.dumps({"scripts": {"wipe": "dropdb shop"}}))


def final(box, command, language="bash"):
    risks = effects_of(box, command, language).risks
    assert {risk.rule for risk in risks} <= {Rule.FINAL}
    return [risk.detail.removeprefix("it ") for risk in risks]


@rows(STATEMENTS | COMMANDS)
def test_what_cannot_be_saved_is_told_in_plain_words(box, command, expected):
    assert final(box, command) == [expected]


def test_each_row_of_the_table_has_an_example():
    said = set(COMMANDS.values())
    starts = {row.does.partition("{}")[0] for row in table.SUBCOMMANDS}
    assert {start for start in starts if not any(words.startswith(start) for words in said)} == set()


@pytest.mark.parametrize("command", CARRIED)
def test_it_is_found_through_wrappers_runners_containers_and_other_machines(box, command):
    assert final(box, command) == [SHOP]


@pytest.mark.parametrize("language", ["pwsh", "cmd"])
def test_it_is_found_in_the_shells_of_windows(box, language):
    assert final(box, 'psql.exe -c "DROP DATABASE shop"', language) == [SHOP]


@pytest.mark.parametrize("command", HARMLESS)
def test_queries_dry_runs_mentions_and_test_databases_pass(box, command):
    assert final(box, command) == []


def test_what_runs_elsewhere_changes_no_file_here(box):
    effects = effects_of(box, "docker exec app rm -r reset.sql; ssh db rm wipe.sh; psql -f reset.sql")
    assert (effects.items, len(effects.risks)) == ((), 1)


@rows(SQLITE)
def test_a_framework_on_a_local_sqlite_file_passes_unless_a_server_may_be_meant(box, command, expected):
    box.write(*expected)
    assert final(box, command) == []
    assert len(final(box, f"DATABASE_URL=postgres://db/shop {command}")) == 1
    assert len(final(box, f"docker compose exec web {command}")) == 1


def test_laravels_test_environment_passes_once_it_has_settings_of_its_own(box):
    box.write(".env.testing")
    assert final(box, "php artisan migrate:fresh --env=testing") == []


def test_quoted_text_and_comments_never_hide_a_statement_or_make_one_up(box):
    noise = ["select 'DROP TABLE a; --'", "/* ; TRUNCATE a; ' */ select 1", "-- it's; DROP TABLE a\nselect 2"]
    noise += ["select 'it''s; DELETE FROM a'", "select $x$; DROP TABLE a; $$ $x$", "delete from a where b = ';'"]
    for seed in range(100):
        chance = random.Random(seed)
        parts = chance.choices(noise, k=5) + chance.choice([[], ["DROP DATABASE shop"]])
        chance.shuffle(parts)
        expected = [SHOP] if len(parts) == 6 else []
        assert final(box, f"echo {shlex.quote(';'.join(parts))} | psql") == expected, seed


def test_the_guard_asks_and_names_what_is_at_stake(box):
    agent = Actor(box)
    agent.turn()
    verdict = agent.shell("npm run wipe")
    assert (verdict.decision, verdict.rule) == ("ask", Rule.FINAL)
    assert SHOP in verdict.question
