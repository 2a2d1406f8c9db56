import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.shaded.org.apache.kerby.kerberos.kerb.server.SimpleKdcServer;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;

/**
 * Runs a command beside the name service "lake": two name nodes and a data node, on loopback.
 *
 * <p>The command gets HADOOP_CONF_DIR, and is the user "tester", who may write in /tests and /tmp.
 * HUDISQL_HDFS_CONTROL is an address that takes one line of {@link #obey} for each connection. With -Dkerberos=true
 * the cluster demands a ticket, and the command gets one.
 */
public final class Cluster {
  private static final String SERVICE = "lake";
  private static final String REALM = "EXAMPLE.COM";

  private final MiniDFSCluster nodes;
  private int active = 0;

  private Cluster(Configuration shared, File folder) throws IOException {
    Configuration own = new HdfsConfiguration();
    shared.forEach(setting -> own.set(setting.getKey(), setting.getValue()));
    own.setLong("dfs.blocksize", 16 << 20); // so that the tests' large file has several
    own.setInt("dfs.heartbeat.interval", 1);
    own.setInt("dfs.namenode.safemode.extension", 0);
    own.setInt("ipc.client.connect.max.retries", 0);
    MiniDFSNNTopology.NSConf pair = new MiniDFSNNTopology.NSConf(SERVICE)
        .addNN(new MiniDFSNNTopology.NNConf("n0")).addNN(new MiniDFSNNTopology.NNConf("n1"));
    nodes = new MiniDFSCluster.Builder(own, folder).nnTopology(new MiniDFSNNTopology().addNameservice(pair)).build();
    nodes.transitionToActive(active);
    nodes.waitActive();
    for (String open : new String[] {"/tests", "/tmp"}) {
      DistributedFileSystem.mkdirs(nodes.getFileSystem(active), new Path(open), new FsPermission((short) 0777));
    }
  }

  public static void main(String[] arguments) {
    Logger.getRootLogger().addAppender(new org.apache.log4j.varia.NullAppender());
    Logger.getRootLogger().setLevel(Level.OFF);
    int status = 1;
    try {
      status = run(new File(arguments[0]), new ProcessBuilder(Arrays.copyOfRange(arguments, 1, arguments.length)));
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(status);
  }

  private static int run(File scratch, ProcessBuilder command) throws Exception {
    Map<String, String> environment = command.environment();
    Configuration shared = new Configuration(false);
    shared.setInt("dfs.replication", 1);
    if (Boolean.getBoolean("kerberos")) {
      startKerberos(scratch, shared, environment);
    } else {
      environment.put("HADOOP_USER_NAME", "tester");
    }
    Cluster cluster = new Cluster(shared, new File(scratch, "data"));
    File configuration = Files.createDirectory(scratch.toPath().resolve("conf")).toFile();
    cluster.describe(shared);
    try (var file = Files.newOutputStream(new File(configuration, "core-site.xml").toPath())) {
      shared.writeXml(file);
    }
    ServerSocket control = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    new Thread(() -> cluster.serve(control)).start();
    environment.put("HADOOP_CONF_DIR", configuration.getPath());
    environment.put("HUDISQL_HDFS_CONTROL", "127.0.0.1:" + control.getLocalPort());
    return command.inheritIO().start().waitFor();
  }

  private static void startKerberos(File scratch, Configuration shared, Map<String, String> environment) throws Exception {
    SimpleKdcServer kdc = new SimpleKdcServer();
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      kdc.setKdcTcpPort(free.getLocalPort());
    }
    kdc.setKdcHost("127.0.0.1");
    kdc.setKdcRealm(REALM);
    kdc.setAllowUdp(false);
    kdc.setWorkDir(scratch);
    kdc.init();
    kdc.start();
    File keytab = new File(scratch, "keytab");
    File ticket = new File(scratch, "ticket");
    String node = "hdfs/localhost@" + REALM;
    String web = "HTTP/localhost@" + REALM;
    kdc.createAndExportPrincipals(keytab, node, web);
    kdc.createPrincipal("tester@" + REALM, "tester");
    kdc.getKrbClient().storeTicket(kdc.getKrbClient().requestTgt("tester@" + REALM, "tester"), ticket);
    environment.put("KRB5CCNAME", "FILE:" + ticket);
    environment.put("KRB5_CONFIG", new File(scratch, "krb5.conf").getPath());

    shared.set("hadoop.security.authentication", "kerberos");
    for (String role : new String[] {"namenode", "datanode"}) {
      shared.set("dfs." + role + ".kerberos.principal", node);
      shared.set("dfs." + role + ".keytab.file", keytab.getPath());
    }
    shared.set("dfs.web.authentication.kerberos.principal", web);
    shared.setBoolean("dfs.block.access.token.enable", true);
    shared.set("dfs.data.transfer.protection", "authentication");
    shared.setBoolean("ignore.secure.ports.for.testing", true);
    UserGroupInformation.setConfiguration(shared);
  }

  /** Adds what a client needs to find the name service. */
  private void describe(Configuration shared) {
    shared.set("fs.defaultFS", "hdfs://" + SERVICE);
    shared.set("dfs.nameservices", SERVICE);
    shared.set("dfs.ha.namenodes." + SERVICE, "n0,n1");
    shared.set("dfs.client.failover.proxy.provider." + SERVICE,
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    for (int i = 0; i < 2; i++) {
      shared.set("dfs.namenode.rpc-address." + SERVICE + ".n" + i, "127.0.0.1:" + nodes.getNameNodePort(i));
    }
  }

  private void serve(ServerSocket control) {
    while (true) {
      try (Socket client = control.accept()) {
        String line = new BufferedReader(new InputStreamReader(client.getInputStream(), StandardCharsets.UTF_8)).readLine();
        client.getOutputStream().write(obey(line.split(" ")).getBytes(StandardCharsets.UTF_8));
      } catch (IOException | RuntimeException failure) {
        failure.printStackTrace();
      }
    }
  }

  /** Carries out an order, and answers with the address of the active name node. */
  private String obey(String[] words) throws IOException {
    switch (words[0]) {
      case "active" -> { }
      case "swap" -> {
        nodes.transitionToStandby(active);
        nodes.transitionToActive(active = 1 - active);
      }
      case "crash" -> {
        nodes.shutdownNameNode(active);
        nodes.transitionToActive(active = 1 - active);
      }
      case "revive" -> nodes.restartNameNode(1 - active, true);
      case "lease-ms" -> nodes.setLeasePeriod(Long.parseLong(words[1]), 1_200_000, active);
      case "erasure-code" -> {
        nodes.getFileSystem(active).setErasureCodingPolicy(new Path(words[1]), "RS-6-3-1024k");
        nodes.getFileSystem(active).create(new Path(words[1], "striped")).close();
      }
      default -> throw new IOException("unknown order " + words[0]);
    }
    return "127.0.0.1:" + nodes.getNameNodePort(active);
  }
}
