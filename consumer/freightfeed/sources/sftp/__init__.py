"""Files on an SFTP server. It needs the extra `sftp`, so it is imported only for such a root."""
