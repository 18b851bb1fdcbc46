# From the project's root: docker build -f deploy/Dockerfile -t splitjudge:0.2.0 .
ARG PYTHON_VERSION=3.11

FROM python:${PYTHON_VERSION} AS build
ARG EXTRAS=server,ragas,msk
COPY . /source
RUN python -m venv /opt/splitjudge \
    && /opt/splitjudge/bin/pip install --no-cache-dir -c /source/constraints.txt "/source[${EXTRAS}]"

FROM python:${PYTHON_VERSION}-slim
COPY --from=build /opt/splitjudge /opt/splitjudge
RUN useradd --uid 10001 --no-create-home --home-dir /tmp splitjudge
ENV PATH=/opt/splitjudge/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1 SPLITJUDGE_HOST=0.0.0.0
# The OpenSSL inside psycopg looks elsewhere, so `sslrootcert=system` would find no authority.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
USER 10001:10001
WORKDIR /tmp
EXPOSE 8000
ENTRYPOINT ["splitjudge"]
CMD ["serve", "--port", "8000"]
