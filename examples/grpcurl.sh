#!/usr/bin/env bash
# Adds a subject, enrols and verifies a palm, and lists the subject's events. Reflection stands in for the protos.
set -euo pipefail
if (($# != 5)); then
    echo "usage: $0 HOST:PORT CA_PEM ADMIN_PEM ENROL_IMAGE PROBE_IMAGE" >&2
    exit 2
fi
address=$1 authorities=$2 identity=$3 enrol_image=$4 probe_image=$5

# The request comes on stdin, since an image is too long for an argument.
call() {
    grpcurl -cacert "$authorities" -cert "$identity" -key "$identity" -max-time 10 -emit-defaults -d @ \
        "$address" "veingate.v1.$1"
}

# In JSON, bytes are base64.
presentation() {
    echo "{\"frames\": [{\"file\": \"$(base64 -w 0 "$1")\"}]}"
}

call SubjectService/CreateSubject <<JSON
{"subject": {"name": "e2077", "badges": [{"format": "H10301", "facility_code": 12, "number": 2077}]}}
JSON

call SubjectService/Enrol <<JSON
{"subject": "e2077", "presentations": [$(presentation "$enrol_image")]}
JSON

# grpcurl exits with 0 for a reject and a retry too: only "accepted": true opens a door.
call AccessService/Verify <<JSON
{"badge": {"format": "H10301", "facility_code": 12, "number": 2077}, "presentation": $(presentation "$probe_image")}
JSON

call EventService/ListEvents <<JSON
{"filter": {"subject": "e2077"}}
JSON
