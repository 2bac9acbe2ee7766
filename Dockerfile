# The image for deploy/resume.yaml and for the nightly clean-up in docs/ci.md. It needs no kubectl.
FROM node:24-slim AS build
WORKDIR /build
COPY . .
RUN npm pack

FROM node:24-slim
RUN --mount=from=build,source=/build,target=/build \
    npm install --global --offline --ignore-scripts --cache=/tmp/npm /build/kubectl-safe-delete-*.tgz && rm -r /tmp/npm
# All that the program writes is under HOME, so with a volume at /tmp the rest can be read-only.
ENV HOME=/tmp
# A number, since Kubernetes cannot check runAsNonRoot against a name.
USER 65532:65532
ENTRYPOINT ["kubectl-safe_delete"]
