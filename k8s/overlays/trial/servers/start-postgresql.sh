#!/bin/sh
# Makes the database on the first start. It takes its name only once complete, so an interrupted start begins again.
set -eu
if [ ! -d "$PGDATA" ]; then
    rm -rf "$PGDATA.new"
    initdb --pgdata "$PGDATA.new" --username postgres --encoding UTF8 --no-locale \
        --auth-local trust --auth-host scram-sha-256
    echo "host veingate all all scram-sha-256" >>"$PGDATA.new/pg_hba.conf"
    pg_ctl start --pgdata "$PGDATA.new" --options "-h '' -k $PGHOST"
    psql --username postgres --quiet --file "$(dirname "$0")/roles.sql"
    pg_ctl stop --pgdata "$PGDATA.new"
    mv "$PGDATA.new" "$PGDATA"
fi
# Kubernetes adds group write access when it mounts the volume, and PostgreSQL then refuses to start.
chmod 0700 "$PGDATA"
exec postgres -k "$PGHOST" "$@"
