# `docker compose up` runs the stock scenario with a container for each host, and leaves the run in runs/.
# Another scenario: NAISHO_SCENARIO=classroom docker compose up. KEY=VALUE pairs may follow its name.

x-image: &image
  image: naisho
  pull_policy: never
  read_only: true
  cap_drop: [ALL]

x-host: &host
  <<: *image
  # A container that the scenario has no host for has nothing to do.
  command:
    - sh
    - -c
    - test -e /party/agreement.json || exit 0; NAISHO_TRUST=$$(cat /party/trust 2>/dev/null) exec naisho party /party
  restart: on-failure:3

x-party: &party
  <<: *host
  depends_on:
    runner: {condition: service_healthy}

x-every-volume: &every-volume
  - runner:/slots/runner
  - party-1:/slots/party-1
  - party-2:/slots/party-2
  - party-3:/slots/party-3
  - party-4:/slots/party-4
  - party-5:/slots/party-5
  - party-6:/slots/party-6
  - party-7:/slots/party-7
  - party-8:/slots/party-8
  - party-9:/slots/party-9
  - .:/project:ro
  - ./runs:/runs

services:
  # These two stand for you, the one person who holds all the data. They have no network.
  prepare:
    <<: *image
    build:
      context: .
      dockerfile: parties/Dockerfile
      args:
        BASE: ${NAISHO_BASE:-python:3.11-slim}
    pull_policy: build
    command: python /opt/naisho/slots.py prepare ${NAISHO_SCENARIO:-stocks params.reveal.to=everyone}
    network_mode: none
    volumes: *every-volume
  collect:
    <<: *image
    command: python /opt/naisho/slots.py collect
    network_mode: none
    volumes: *every-volume
    # Root, so that it can hand the results to whoever owns this folder.
    user: "0"
    cap_add: [CHOWN, DAC_OVERRIDE]
    depends_on:
      runner: &finished {condition: service_completed_successfully}
      party-1: *finished
      party-2: *finished
      party-3: *finished
      party-4: *finished
      party-5: *finished
      party-6: *finished
      party-7: *finished
      party-8: *finished
      party-9: *finished

  runner:
    <<: *host
    volumes: ["runner:/party"]
    depends_on:
      prepare: *finished
    healthcheck:
      test: [CMD, python, -S, -c, "import socket; socket.create_connection(('127.0.0.1', 7000), 2)"]
      interval: 2s
      retries: 30
  party-1: {<<: *party, volumes: ["party-1:/party"]}
  party-2: {<<: *party, volumes: ["party-2:/party"]}
  party-3: {<<: *party, volumes: ["party-3:/party"]}
  party-4: {<<: *party, volumes: ["party-4:/party"]}
  party-5: {<<: *party, volumes: ["party-5:/party"]}
  party-6: {<<: *party, volumes: ["party-6:/party"]}
  party-7: {<<: *party, volumes: ["party-7:/party"]}
  party-8: {<<: *party, volumes: ["party-8:/party"]}
  party-9: {<<: *party, volumes: ["party-9:/party"]}

volumes:
  runner:
  party-1:
  party-2:
  party-3:
  party-4:
  party-5:
  party-6:
  party-7:
  party-8:
  party-9:
