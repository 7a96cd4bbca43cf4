FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -o /widget-operator .

FROM scratch
COPY --from=build /widget-operator /widget-operator
ENTRYPOINT ["/widget-operator"]
