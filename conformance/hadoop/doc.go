// Package hadoop tests tables on a real HDFS cluster, behind the build tag hdfs. The script run starts one.
package hadoop
