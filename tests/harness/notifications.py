"""Notifications of Google's and Azure's storage, for a bucket or container named `inbox`."""

TIME = "2026-03-04T06:00:00.0000000Z"


def google_attributes(key, generation, kind="OBJECT_FINALIZE"):
    return {
        "notificationConfig": "projects/_/buckets/inbox/notificationConfigs/1",
        "eventType": kind,
        "payloadFormat": "JSON_API_V1",
        "bucketId": "inbox",
        "objectId": key,
        "objectGeneration": generation,
        "eventTime": TIME,
    }


def blob_event(key, kind="BlobCreated", **data):
    return {
        "id": "1",
        "topic": "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage"
        "/storageAccounts/audit",
        "subject": f"/blobServices/default/containers/inbox/blobs/{key}",
        "eventType": f"Microsoft.Storage.{kind}",
        "eventTime": TIME,
        "data": {"blobType": "BlockBlob", **data},
        "dataVersion": "",
    }
