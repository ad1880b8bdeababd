package org.apache.hadoop.io;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Stands in for Hadoop's class, which under Kerberos needs a native library that Maven does not have. That
 * class protects a NodeManager from tasks of other system users. In the sandbox all run as one user.
 */
public class SecureIOUtils {
    public static RandomAccessFile openForRandomRead(File file, String mode, String owner, String group)
            throws IOException {
        return new RandomAccessFile(file, mode);
    }

    public static FSDataInputStream openFSDataInputStream(File file, String owner, String group) throws IOException {
        return FileSystem.getLocal(new Configuration()).getRaw().open(new Path(file.getAbsolutePath()));
    }

    public static FileInputStream openForRead(File file, String owner, String group) throws IOException {
        return new FileInputStream(file);
    }

    public static FileOutputStream createForWrite(File file, int permissions) throws IOException {
        if (!file.createNewFile()) {
            throw new AlreadyExistsException(file + " exists");
        }
        return new FileOutputStream(file);
    }

    public static class AlreadyExistsException extends IOException {
        public AlreadyExistsException(String message) {
            super(message);
        }
    }
}
