# Only this stage needs the full image, for its C compiler.
FROM python:3.11 AS build
WORKDIR /src
RUN python -m venv --without-pip /opt/freightfeed

# The dependencies come first, so that a change of code reuses their layer. pyproject.toml says
# what each extra needs, and requirements-dev.txt only pins the versions.
ARG EXTRAS="s3 gcs azure sftp msk"
COPY pyproject.toml requirements.txt requirements-dev.txt ./
RUN python -c 'import sys, tomllib; \
extras = tomllib.load(sys.stdin.buffer)["project"]["optional-dependencies"]; \
print(*(package for extra in sys.argv[1:] for package in extras[extra]), sep="\n")' \
    $EXTRAS <pyproject.toml >extras.txt
RUN pip --python /opt/freightfeed install --no-cache-dir --constraint requirements-dev.txt \
    --requirement requirements.txt --requirement extras.txt

COPY hatch_build.py README.md ./
COPY consumer consumer
# consumer/freightfeed/data links to these two.
COPY schemas schemas
COPY registry/formats registry/formats
RUN HATCH_BUILD_HOOKS_ENABLE=true pip --python /opt/freightfeed install --no-cache-dir --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home freightfeed \
    && install --directory --owner freightfeed /var/spool/freightfeed
COPY --from=build /opt/freightfeed /opt/freightfeed
ENV PATH=/opt/freightfeed/bin:$PATH \
    FREIGHTFEED_HTTP_HOST=0.0.0.0 \
    FREIGHTFEED_REGISTRY=/etc/freightfeed/registry \
    FREIGHTFEED_SPOOL_DIR=/var/spool/freightfeed
# A number, which Kubernetes needs to verify runAsNonRoot.
USER 10001
EXPOSE 9464
ENTRYPOINT ["freightfeed"]
CMD ["run"]
