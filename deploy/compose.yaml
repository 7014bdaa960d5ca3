# One machine: a container for each service, and the site (SQLite, keys and certificates) in a volume.
# docs/deployment.md has the commands.
name: veingate

x-veingate: &veingate
  image: veingate:0.1.0
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["site:/var/lib/veingate"]
  environment:
    VEINGATE__COORDINATOR__LISTEN: 0.0.0.0:7443
    VEINGATE__COORDINATOR__ADDRESS: coordinator:7443
    VEINGATE__PREPROCESS__LISTEN: 0.0.0.0:7443
    VEINGATE__PREPROCESS__ADDRESS: preprocess:7443
    VEINGATE__LIVENESS__LISTEN: 0.0.0.0:7443
    VEINGATE__LIVENESS__ADDRESS: liveness:7443
    VEINGATE__FEATURE__LISTEN: 0.0.0.0:7443
    VEINGATE__FEATURE__ADDRESS: feature:7443
    VEINGATE__MATCHER__LISTEN: 0.0.0.0:7443
    VEINGATE__MATCHER__ADDRESS: matcher:7443
    VEINGATE__CAPTURE__LISTEN: 0.0.0.0:7443
    VEINGATE__CAPTURE__ADDRESS: capture:7443

x-service: &service
  <<: *veingate
  restart: unless-stopped
  stop_grace_period: 15s

services:
  # `docker compose run --rm cli COMMAND`
  cli:
    <<: *veingate
    build: {context: .., dockerfile: deploy/Dockerfile}
    profiles: [cli]
    entrypoint: [veingate, --site, /var/lib/veingate/site]
  coordinator:
    <<: *service
    command: serve coordinator --config /var/lib/veingate/site/veingate.ini
    ports: ["${VEINGATE_PUBLISH:-127.0.0.1:7443}:7443"]
  capture:
    <<: *service
    command: serve capture --config /var/lib/veingate/site/veingate.ini
  preprocess:
    <<: *service
    command: serve preprocess --config /var/lib/veingate/site/veingate.ini
  liveness:
    <<: *service
    command: serve liveness --config /var/lib/veingate/site/veingate.ini
  feature:
    <<: *service
    command: serve feature --config /var/lib/veingate/site/veingate.ini
  matcher:
    <<: *service
    command: serve matcher --config /var/lib/veingate/site/veingate.ini

volumes:
  site:
