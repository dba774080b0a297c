# Build from the top of the project: docker build -f parties/Dockerfile -t naisho .
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY scenarios scenarios
COPY src src
RUN python3 -m venv /opt/naisho \
    && /opt/naisho/bin/pip install --no-cache-dir -c constraints.txt . \
    && /opt/naisho/bin/pip uninstall -y pip setuptools \
    && find /opt/naisho -type d -name tests -prune -exec rm -r {} +

FROM ${BASE}
COPY --from=build /opt/naisho /opt/naisho
COPY parties/slots.py /opt/naisho/slots.py
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o 10001 -g 10001 -m 700 /party /slots/runner \
    /slots/party-1 /slots/party-2 /slots/party-3 /slots/party-4 /slots/party-5 \
    /slots/party-6 /slots/party-7 /slots/party-8 /slots/party-9
ENV PATH=/opt/naisho/bin:$PATH PYTHONUNBUFFERED=1 OPENBLAS_NUM_THREADS=1
USER 10001:10001
EXPOSE 7000
CMD ["naisho", "party", "/party"]
