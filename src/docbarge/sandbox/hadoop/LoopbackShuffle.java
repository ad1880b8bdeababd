package docbarge;

import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.hadoop.mapred.ShuffleHandler;

/**
 * The shuffle service, off the network. It has no setting for its address, and binds to whatever Java calls
 * the wildcard address, so the NodeManager's Java is made to call loopback that.
 */
public class LoopbackShuffle extends ShuffleHandler {
    @Override
    protected void serviceStart() throws Exception {
        Object addresses = field(InetAddress.class, "impl").get(null);
        field(addresses.getClass(), "anyLocalAddress").set(addresses, InetAddress.getLoopbackAddress());
        if (!new InetSocketAddress(0).getAddress().isLoopbackAddress()) {
            throw new IllegalStateException("this Java cannot keep the shuffle on loopback");
        }
        super.serviceStart();
    }

    private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }
}
