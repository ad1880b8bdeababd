package docbarge;

import java.io.File;
import org.apache.kerby.kerberos.kerb.keytab.Keytab;
import org.apache.kerby.kerberos.kerb.keytab.KeytabEntry;
import org.apache.kerby.kerberos.kerb.request.KrbIdentity;
import org.apache.kerby.kerberos.kerb.server.KdcServer;
import org.apache.kerby.kerberos.kerb.type.base.PrincipalName;

/** A Kerberos server for the principals of one keytab. Its arguments are the realm, the port and that file. */
public class Kdc {
    public static void main(String[] arguments) throws Exception {
        KdcServer server = new KdcServer();
        server.setKdcRealm(arguments[0]);
        server.setKdcHost("127.0.0.1");
        server.setKdcTcpPort(Integer.parseInt(arguments[1]));
        server.setAllowUdp(false);
        server.init();
        Keytab keytab = Keytab.loadKeytab(new File(arguments[2]));
        for (PrincipalName principal : keytab.getPrincipals()) {
            KrbIdentity identity = new KrbIdentity(principal.getName());
            for (KeytabEntry entry : keytab.getKeytabEntries(principal)) {
                identity.addKey(entry.getKey());
            }
            server.getIdentityService().addIdentity(identity);
        }
        server.start();
    }
}
