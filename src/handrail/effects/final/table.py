"""What is final because it is not a file. `rows` says how to read each kind of row. Pushes are judged with git."""

from __future__ import annotations

from handrail.effects.final.rows import Carrier, Client, Subcommand

# These make any command line harmless.
DRY_RUN = r"--?help|--dry-?run(=(client|server))?|--pretend|--preview-only"
# The names that frameworks give to the databases which they make for their tests.
TEST_DATABASE = r"test_\w+|\w+_test(_?\d+)?"

_DOCKER = "docker podman nerdctl"
_COMPOSE = "docker-compose podman-compose sail"
_TERRAFORM = "terraform tofu terragrunt"
_KUBECTL = "kubectl oc"
_DJANGO = "manage.py django-admin django"
_RESETS = "drops every table in the app's database"
_EMPTIES = "deletes all data in the app's database"
_TEST_STACK = r".*(compose[.-](test|e2e|ci)\.ya?ml|\b(test|e2e)[.-](docker-)?compose\.ya?ml)"
_PRISMA = "prisma/schema.prisma prisma/schema/*.prisma schema.prisma"
_DJANGO_SETTINGS = "settings.py */settings.py */settings/*.py"

# fmt: off
SUBCOMMANDS = (
    # Databases
    Subcommand("dropdb", "", "drops the database {}"),
    Subcommand("mysqladmin mariadb-admin", "drop", "drops the database {}"),
    Subcommand("pg_restore", "", "drops the tables that it restores", "-c|--clean", unless="-[fl]|--(file.*|list)"),
    Subcommand("mongorestore mongoimport", "", "drops the collections that it restores", "--drop", unless="--dryRun"),

    # Frameworks
    Subcommand("rails rake", r"... db:(drop|reset|purge|setup|migrate:reset|(schema|structure):load)(:\w+)?", _RESETS,
               for_tests="RAILS_ENV=test", settings="config/database.yml"),
    Subcommand("rails rake", "... db:(truncate_all|seed:replant)", _EMPTIES,
               for_tests="RAILS_ENV=test", settings="config/database.yml"),
    Subcommand(_DJANGO, "flush|reset_db|reset_schema", _EMPTIES, settings=_DJANGO_SETTINGS),
    Subcommand(_DJANGO, r"migrate \w+ zero", "drops every table of one app", unless="--(fake|plan|check)",
               settings=_DJANGO_SETTINGS),
    Subcommand("alembic", "downgrade base", _RESETS, settings="alembic.ini"),
    Subcommand("flask", "db downgrade base", _RESETS),
    Subcommand("artisan", "migrate:(fresh|refresh|reset)|db:wipe", _RESETS,
               for_tests="(--env=|APP_ENV=)?testing", test_settings=".env.testing", settings=".env"),
    Subcommand("console", "d(octrine)?:(d(atabase)?|s(chema)?):d(rop)?", _RESETS, needs="-f|--force",
               for_tests="(--env=|APP_ENV=)?test", settings=".env.local"),
    Subcommand("console", "d(octrine)?:f(ixtures)?:l(oad)?", _EMPTIES, unless="--append",
               for_tests="(--env=|APP_ENV=)?test", settings=".env.local"),
    Subcommand("prisma", "migrate reset", _RESETS, settings=_PRISMA),
    Subcommand("prisma", "db push", _RESETS, needs="--force-reset", settings=_PRISMA),
    Subcommand("prisma", "db push", "drops the data that the new schema lacks", "--accept-data-loss", settings=_PRISMA),
    Subcommand("drizzle-kit", r"push(:\w+)?", "drops the data that the new schema lacks", needs="--force",
               settings="drizzle.config.*"),
    Subcommand("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm", "schema:drop", _RESETS),
    Subcommand("sequelize sequelize-cli", "db:(drop|migrate:undo:all)", _RESETS, for_tests="(--env=|NODE_ENV=)?test"),
    Subcommand("knex", "migrate:rollback", _RESETS, needs="--all", for_tests="(--env=|NODE_ENV=)?test"),
    Subcommand("mix", r"... ecto\.(drop|reset),?", _RESETS, for_tests="MIX_ENV=test"),
    Subcommand("dotnet", "ef database drop", "drops the app's database"),
    Subcommand("flyway", "... clean", _RESETS),
    Subcommand("supabase", "db reset", "wipes the hosted database", needs="--linked|--db-url.*"),
    Subcommand("supabase", "db reset", "wipes the local Supabase database"),
    Subcommand("supabase", "stop", "deletes the local Supabase data", needs="--no-backup"),

    # Containers
    Subcommand(_DOCKER, "volume rm|remove", "deletes the volume {}"),
    Subcommand(_DOCKER, "volume prune", "deletes the volumes that no container is using"),
    Subcommand(_DOCKER, "system prune", "deletes the volumes that no container is using", needs="--volumes"),
    Subcommand(_DOCKER, "compose down", "deletes the project's volumes", "-v|--volumes?", for_tests=_TEST_STACK),
    Subcommand(_COMPOSE, "down", "deletes the project's volumes", "-v|--volumes?", for_tests=_TEST_STACK),
    Subcommand("podman", "system reset", "deletes all containers, images and volumes"),

    # Infrastructure
    Subcommand(_TERRAFORM, "destroy", "destroys the infrastructure that it manages"),
    Subcommand(_TERRAFORM, "apply", "destroys the infrastructure that it manages", needs="--?destroy"),
    Subcommand(_TERRAFORM, "workspace delete", "deletes the state of the workspace {}", needs="--?force"),
    Subcommand("terragrunt", "run|run-all destroy", "destroys the infrastructure of every module"),
    Subcommand("pulumi", "destroy|down", "destroys the stack's resources"),
    Subcommand("pulumi", "stack rm", "deletes the state of the stack {}", needs="-f|--force"),
    Subcommand("cdk aws-cdk", "destroy", "destroys the stack {}"),
    Subcommand(_KUBECTL, "delete ns|namespaces?", "deletes everything in the namespace {}"),
    Subcommand(_KUBECTL, "delete pvc?|persistentvolume(claim)?s?", "deletes the data of the volume {}"),
    Subcommand(_KUBECTL, "delete", "deletes the cluster's resources in {}", needs="-[fk]|--(filename|kustomize).*"),
    Subcommand(_KUBECTL, "delete", "deletes from the cluster: {}"),
    Subcommand("helm", "uninstall|delete|del|un", "removes the release {} with its resources"),

    # Clouds
    Subcommand("aws", "s3 rm", "deletes {} from cloud storage"),
    Subcommand("aws", "s3 rb", "deletes the bucket {} with all that it holds", needs="--force"),
    Subcommand("aws", "s3 sync .+ s3://.*", "deletes from the bucket what the source lacks", needs="--delete"),
    Subcommand("aws", r"[\w-]+ (delete|terminate)-(?!message|tags|.*-tagging)[\w-]+", "deletes the AWS resource {}"),
    Subcommand("gsutil", "rm", "deletes {} from cloud storage"),
    Subcommand("gsutil", "rsync .+ gs://.*", "deletes from the bucket what the source lacks", "-d", unless="-n"),
    Subcommand("gcloud", "storage rm", "deletes {} from cloud storage"),
    Subcommand("gcloud", "storage rsync .+ gs://.*", "deletes from the bucket what the source lacks",
               needs="--delete-unmatched-destination-objects"),
    Subcommand("gcloud", "(?!config$|help$).+ ... delete", "deletes the Google Cloud resource {}"),
    Subcommand("az", "(?!config$|find$).+ ... delete(-batch)?", "deletes the Azure resource {}"),
    Subcommand("rclone", r"purge|delete [^/\\]{2,}:.*", "deletes files from cloud storage", unless="-n"),
    Subcommand("rclone", r"sync .+ [^/\\]{2,}:.*", "deletes from cloud storage what the source lacks", unless="-n"),
    Subcommand("heroku", "pg:reset", "deletes all data in the database {}"),
    Subcommand("heroku", "(apps:|addons:)?destroy", "destroys {} with its data"),
    Subcommand("fly flyctl", "apps?|vol|volumes? destroy|delete|rm", "destroys {} with its data"),
    Subcommand("firebase", "firestore:delete|database:remove", "deletes the hosted data {}"),
    Subcommand("wrangler", "d1 delete", "deletes the database {}"),
    Subcommand("gh", "repo delete", "deletes the repository {}"),

    # Devices
    Subcommand("adb", "uninstall", "removes the app {} with its data", unless="-k"),
    Subcommand("pm", "uninstall", "removes the app {} with its data", unless="-k"),
    Subcommand("pm", "clear", "wipes the data of the app {}", unless="--cache-only"),
    Subcommand("fastboot", "", "wipes the device", needs="-w"),
    Subcommand("xcrun", "simctl erase", "wipes the simulator {}"),

    # `crontab FILE` and `crontab -` depend on what they are given: see `crontabs`.
    Subcommand("crontab", "", "removes every job in the crontab", needs="-r|--remove"),
)
# Tried before the rows above: a pod or a job holds no data, and its controller makes it again.
ROUTINE = (
    Subcommand(_KUBECTL, "delete (po|pods?|jobs?)(/.*)?", ""),
)

CLIENTS = (
    Client("psql", "sql", "-f --file"),
    Client("mysql mariadb", "sql"),
    Client("sqlcmd", "sql", "-i"),
    Client("cqlsh", "sql", "-f --file"),
    Client("clickhouse-client", "sql", "--queries-file"),
    Client("cockroach", "sql", "-f --file", words="sql"),
    Client("heroku", "sql", "-f --file", words="pg:psql"),
    Client("prisma", "sql", "--file", words="db execute"),
    Client("wrangler", "sql", "--file", words="d1 execute", needs="--remote"),
    Client("redis-cli valkey-cli", "redis"),
    Client("mongosh mongo", "mongo", "-f --file"),
)

_EXEC = "-e -u -w --env --env-file --user --workdir --index --detach-keys"
_RUN = (
    f"{_EXEC} -h -l -m -p -v --add-host --entrypoint --label --link --mount --name --net --network --platform --publish"
    " --pull --volume --volumes-from"
)

CARRIERS = (
    Carrier("php ruby", valued="-c -d -I -r"),
    Carrier("python", valued="-W -X"),
    Carrier("spring symfony"),
    Carrier("yarn", "workspace", skipped=1),
    Carrier("pnpm yarn bun", "run"),
    Carrier("pnpm yarn bun", valued="-C -F --cwd --dir --filter"),
    # These give the command another environment, with the address of another database perhaps.
    Carrier("doppler infisical railway op dotenvx", "run", "container", "-c -e -f -p -s --config --env --project"),
    Carrier("aws-vault", "exec", "container", skipped=1),
    Carrier(_DOCKER, "exec", "container", _EXEC, skipped=1),
    Carrier(_DOCKER, "container exec", "container", _EXEC, skipped=1),
    Carrier(_DOCKER, "run", "container", _RUN, skipped=1),
    Carrier(_DOCKER, "compose exec|run", "container", _RUN, skipped=1),
    Carrier(_COMPOSE, "exec|run", "container", _RUN, skipped=1),
    Carrier("ddev", "exec", "container", "-d -s --dir --service"),
    Carrier("sail ddev lando", place="container"),
    Carrier(_KUBECTL, "exec", "remote", "-c -n --container --context --namespace", skipped=1),
    Carrier("ssh", "", "remote", "-b -c -D -E -F -i -J -l -L -o -p -R -S", skipped=1, joins=True),
    Carrier("heroku", "run", "remote", "-a -r --app --remote", joins=True),
    Carrier("fly flyctl", "ssh console", "remote", "-a --app", text="-C --command"),
    Carrier("adb", "shell", "remote", joins=True),
)
# fmt: on
