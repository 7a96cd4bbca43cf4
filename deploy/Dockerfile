# Build from the repository's root: docker build -f deploy/Dockerfile -t fixperms .
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY bot bot
COPY cmd cmd
COPY config config
COPY fixers fixers
COPY templates templates
ARG TARGETOS TARGETARCH VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /image/fixperms ./cmd/fixperms
# Group 0 may write too, for OpenShift picks the user.
RUN install -d -m 1777 /image/tmp && install -d -m 0770 -o 65532 -g 0 /image/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image /
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["/fixperms"]
CMD ["serve"]
